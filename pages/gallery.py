from playground.ui.pages import gallery, shell

shell.show(gallery.page, "gallery")
