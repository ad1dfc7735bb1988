// The Label tab's editor. Gradio runs this once, and provides `element`, `props`, `watch`, `trigger` and `server`.
// Boxes are in pixels of the upright image, which are also the units of the SVG.
const find = (selector) => element.querySelector(selector);
const svg = find("svg");
const nameField = find(".name");
let project = null; // its key, images, which of them are labelled, classes and colours
let page = null; // the open image: its name, size, boxes and is_empty
let selected = null; // one of its boxes
let history = []; // earlier states of this image, for Undo
let calls = Promise.resolve();

// Calls go one after another, so that an older change never overwrites a newer one.
function call(name, request) {
  calls = calls.then(async () => {
    const answer = await server[name](request).catch(() => null);
    const lost = "<p class='problem'>The app does not answer, so changes are not being saved.</p>";
    find(".trouble").innerHTML = answer ? (answer.problem ?? "") : lost; // the server has escaped it
    return answer && !answer.problem ? answer : null;
  });
  return calls;
}

async function openProject() {
  const key = props.value?.key;
  const overview = key && (await call("overview", key));
  project = overview?.images?.length ? { key, ...overview } : null;
  find(".start").hidden = Boolean(project);
  find(".work").hidden = !project;
  if (!project) return;
  find(".images").replaceChildren(...project.images.map(() => new Option()));
  project.images.forEach((_, index) => titleOption(index));
  nameField.value ||= project.classes[0] ?? "";
  await openImage(Math.max(0, project.images.indexOf(localStorage.getItem("label-" + key))));
}

async function openImage(index) {
  if (!(index in project.images)) return;
  const image = project.images[index];
  find(".images").selectedIndex = index;
  page = null;
  const shown = await call("show", { key: project.key, image });
  if (find(".images").selectedIndex !== index) return; // the user has gone on meanwhile
  localStorage.setItem("label-" + project.key, image);
  window.labelledImage = image;
  svg.style.visibility = shown ? "" : "hidden";
  if (!shown) return;
  page = { image, index, ...shown };
  selected = null;
  history = [snapshot()];
  svg.setAttribute("viewBox", "0 0 " + page.size.join(" "));
  svg.style.maxWidth = `calc(58vh * ${page.size[0] / page.size[1]})`;
  set(find("image"), { href: page.source, width: page.size[0], height: page.size[1], preserveAspectRatio: "none" });
  draw();
}

function snapshot() {
  return JSON.stringify({ boxes: page.boxes, is_empty: page.is_empty });
}

async function save() {
  if (page.boxes.length) page.is_empty = false;
  if (snapshot() !== history.at(-1)) history.push(snapshot());
  draw();
  if (document.querySelector("#label-download a")) trigger("input");
  const [own, index] = [project, page.index];
  const answer = await call("save", { key: project.key, image: page.image, ...JSON.parse(snapshot()) });
  if (!answer || own !== project) return;
  project.labelled[index] = answer.labelled;
  titleOption(index);
  showProgress();
}

// Drawing

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function shape(tag, attributes, box, handle) {
  const node = set(document.createElementNS(svg.namespaceURI, tag), attributes);
  return Object.assign(find("g").appendChild(node), { box, handle });
}

function titleOption(index) {
  const mark = project.labelled[index] ? "✓" : "–";
  find(".images").options[index].text = `${mark} ${index + 1}. ${project.images[index].split("/").at(-1)}`;
}

function showProgress() {
  find(".progress").textContent = `${project.labelled.filter(Boolean).length} of ${project.images.length} labelled`;
}

function draw() {
  if (!page) return;
  const pixel = page.size[0] / (svg.clientWidth || 800); // one of the screen's
  for (const box of page.boxes) if (!box.suggested && !project.classes.includes(box.name)) project.classes.push(box.name);
  find("g").replaceChildren();
  for (const box of [...page.boxes.filter((each) => each !== selected), ...(selected ? [selected] : [])]) {
    const [x1, y1, x2, y2] = box.corners;
    const colour = project.colours[project.classes.indexOf(box.name) % project.colours.length] ?? "white";
    const frame = { x: x1, y: y1, width: x2 - x1, height: y2 - y1 };
    const kind = [box.suggested && "suggested", box === selected && "selected"].filter(Boolean).join(" ");
    shape("rect", { ...frame, class: "grip " + kind }, box, "whole");
    shape("rect", { ...frame, class: "box " + kind, stroke: colour }, box, "whole");
    const place = { x: x1 + 3 * pixel, y: Math.max(y1 - 5 * pixel, 15 * pixel) };
    const tag = shape("text", { ...place, fill: colour, "font-size": 15 * pixel, "stroke-width": 4 * pixel }, box, "whole");
    tag.textContent = box.name + (box.suggested ? "?" : "");
    for (const corner of box === selected ? [[0, 1], [2, 1], [0, 3], [2, 3]] : []) {
      shape("circle", { cx: box.corners[corner[0]], cy: box.corners[corner[1]], r: 7 * pixel }, box, corner);
    }
  }
  find("datalist").replaceChildren(...project.classes.map((name, k) => new Option(String(k + 1), name)));
  find(".remove").disabled = !selected;
  find(".accept").disabled = find(".reject").disabled = !page.boxes.some((box) => box.suggested);
  find(".empty").disabled = page.boxes.some((box) => !box.suggested);
  find(".empty").setAttribute("aria-pressed", page.is_empty);
  find(".undo").disabled = history.length < 2;
  showProgress();
}

// Changes. To edit a suggestion is to accept it.

function select(box) {
  selected = box ?? null;
  if (selected) nameField.value = selected.name;
  draw();
}

function newBox(corners) {
  const box = { name: nameField.value.trim() || "object", corners };
  page.boxes.push(box);
  return box;
}

function reshape(box, corners) {
  const [x1, y1, x2, y2] = corners.map((value, k) => Math.min(Math.max(value, 0), page.size[k % 2]));
  const ordered = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  if (ordered[2] - ordered[0] < 1 || ordered[3] - ordered[1] < 1) return;
  Object.assign(box, { corners: ordered, suggested: false, by_model: false });
}

function move(box, [x1, y1, x2, y2], dx, dy) {
  dx = Math.min(Math.max(dx, -x1), page.size[0] - x2);
  dy = Math.min(Math.max(dy, -y1), page.size[1] - y2);
  reshape(box, [x1 + dx, y1 + dy, x2 + dx, y2 + dy]);
}

function rename(name) {
  if (!name) return;
  nameField.value = name;
  if (selected) Object.assign(selected, { name, suggested: false });
}

function keepBoxes(test) {
  page.boxes = page.boxes.filter(test);
  if (!page.boxes.includes(selected)) selected = null;
}

const changes = {
  add: () => select(newBox([0.4, 0.4, 0.6, 0.6].map((fraction, k) => fraction * page.size[k % 2]))),
  remove: () => keepBoxes((box) => box !== selected),
  accept: () => page.boxes.forEach((box) => (box.suggested = false)),
  reject: () => keepBoxes((box) => !box.suggested),
  empty() {
    if (page.boxes.some((box) => !box.suggested)) return;
    changes.reject();
    page.is_empty = !page.is_empty;
  },
  undo() {
    if (history.length > 1) history.pop();
    Object.assign(page, JSON.parse(history.at(-1)));
    selected = null;
  },
};

// The mouse, or a finger

function pointOf(event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
}

svg.addEventListener("pointerdown", (down) => {
  if (!page || down.button) return;
  let { box, handle } = down.target;
  svg.focus({ preventScroll: true }); // which completes a name that was being typed
  svg.setPointerCapture(down.pointerId);
  const start = pointOf(down);
  const before = box ? [...box.corners] : [start.x, start.y, start.x, start.y];
  let dragged = false;
  select(box);
  svg.onpointermove = (event) => {
    dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 4;
    if (!dragged) return;
    const point = pointOf(event);
    if (!box) [box, handle] = [(selected = newBox(before)), [2, 3]];
    if (handle === "whole") move(box, before, point.x - start.x, point.y - start.y);
    else reshape(box, before.with(handle[0], point.x).with(handle[1], point.y));
    draw();
  };
  svg.onlostpointercapture = () => {
    svg.onpointermove = svg.onlostpointercapture = null;
    keepBoxes(({ corners: [x1, y1, x2, y2] }) => x1 < x2 && y1 < y2);
    if (dragged) save();
    else if (!box) select(smallestAround(start));
  };
});

function smallestAround({ x, y }) {
  const area = ({ corners: [x1, y1, x2, y2] }) => (x2 - x1) * (y2 - y1);
  const around = page.boxes.filter(({ corners: [x1, y1, x2, y2] }) => x1 <= x && x <= x2 && y1 <= y && y <= y2);
  return around.sort((a, b) => area(a) - area(b))[0];
}

// The keyboard and the buttons

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const LETTERS = { b: "add", delete: "remove", backspace: "remove", a: "accept", e: "empty", z: "undo" };
const step = (by) => openImage(find(".images").selectedIndex + by);

svg.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  if (key === "n" || key === "p") step(key === "n" ? 1 : -1);
  else if (!page) return;
  else if (key === " ") select(page.boxes[(page.boxes.indexOf(selected) + 1) % page.boxes.length]);
  else if (key === "escape") select(null);
  else if (key === "enter") nameField.select();
  else if (changeBy(key, event)) save();
  else return;
  event.preventDefault();
});

function changeBy(key, event) {
  if (key in LETTERS) changes[LETTERS[key]]();
  else if (/^[1-9]$/.test(key)) rename(project.classes[key - 1]);
  else if (key in ARROWS && selected) {
    const distance = (Math.max(...page.size) / 400) * (event.repeat ? 3 : 1);
    const [dx, dy] = ARROWS[key].map((direction) => direction * distance);
    const [x1, y1, x2, y2] = selected.corners;
    if (event.shiftKey) reshape(selected, [x1, y1, x2 + dx, y2 + dy]);
    else move(selected, selected.corners, dx, dy);
  } else return false;
  return true;
}

for (const [name, change] of Object.entries(changes)) {
  find("." + name).addEventListener("click", () => {
    if (!page) return;
    change();
    save();
    svg.focus({ preventScroll: true });
  });
}
nameField.addEventListener("change", () => {
  if (!page || !selected) return;
  rename(nameField.value.trim());
  save();
});
nameField.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && svg.focus());
find(".previous").addEventListener("click", () => step(-1));
find(".next").addEventListener("click", () => step(1));
find(".images").addEventListener("change", () => step(0));
new ResizeObserver(draw).observe(svg);
watch("value", openProject);
openProject();
