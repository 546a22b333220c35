from playground.ui.pages import live, shell

shell.show(live.page, "live")
