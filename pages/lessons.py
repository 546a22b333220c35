from playground.ui import lessons, shell

shell.show(lessons.page, "lessons")
