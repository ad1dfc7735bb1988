"""Sphinx's settings for the static site: python course/build.py --site"""

project = html_title = "yolo_teach"
extensions = ["myst_nb"]
root_doc = "course/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "course/*.md", "course/notes/*", "course/solved/*"]
include_patterns += ["yolo_teach/*/CREDITS.md", "yolo_teach/lessons/art/CREDITS.md"]
exclude_patterns = [".*", "course/site", "course/work", "course/jupyter_execute", "my-notebooks", "runs"]
nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
html_extra_path = ["index.html"]  # leads from the site's top to that page
html_theme = "furo"
html_show_copyright = False
