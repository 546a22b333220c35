from playground.ui.pages import shell, tools

shell.show(tools.page, "tools")
