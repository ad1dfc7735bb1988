// Ctrl+V anywhere on the page hands the clipboard's picture to the upload box.
document.addEventListener("paste", (event) => {
  const input = document.querySelector("#upload input[type=file]");
  if (input && event.clipboardData.files.length) {
    event.preventDefault();
    input.files = event.clipboardData.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }
});
