from playground.ui import live, shell

shell.show(live.page, "live")
