from playground.ui import history, shell

shell.show(history.page, "history")
