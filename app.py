import streamlit as st

from blend.ui import server

# Streamlit imports this file once to find the server, and then runs it for every page.
if __name__ == "__main__":
    from blend.ui.navigation import run

    run()
else:
    app = st.App(__file__, routes=server.routes(), lifespan=server.opening_the_browser)
