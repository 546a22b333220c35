from playground.ui import shell, tool_page

shell.show(tool_page.page, "tools")
