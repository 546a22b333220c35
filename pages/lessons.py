from playground.ui.pages import lessons, shell

shell.show(lessons.page, "lessons")
