"""Streamlit's widgets: the menus, forms and dialogs that change a setup or give a command."""
