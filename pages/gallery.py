from playground.ui import gallery, shell

shell.show(gallery.page, "gallery")
