"""Agent Playground. Start it with `agent-playground` or `streamlit run app.py`."""

from playground.ui.pages import shell

shell.run()
