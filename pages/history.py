from playground.ui.pages import history, shell

shell.show(history.page, "history")
