"""The proxy in docs/sharing.md, with this computer's address for the team's."""

import re
import socket
import subprocess
from pathlib import Path

from playwright.sync_api import expect

GUIDE = (Path(__file__).parents[2] / "docs/sharing.md").read_text("utf-8")


def test_the_dashboard_works_behind_the_login(browser, serve, program, tmp_path, monkeypatch):
    nginx, openssl = program("nginx"), program("openssl")
    # Browsers take any name under .localhost for this computer.
    guide = GUIDE.replace("blend.example.com", "blend.localhost")
    for name, value in re.findall(r"`export (\w+)=([^`]+)`", guide):
        monkeypatch.setenv(name, value)
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=blend -keyout key.pem -out certificate.pem"
    )
    subprocess.run([openssl, *request.split()], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "users").write_text("qa:{PLAIN}secret\n")
    (tmp_path / "lot.csv").write_text("id,label,score\na,OK,0.1\nb,NG,0.9\n")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    with serve() as url:
        server = re.search(r"```nginx\n(.*?)```", guide, re.S)[1].replace(
            "/etc/blend", str(tmp_path)
        )
        server = server.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:8501", url)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; error_log stderr; events {{}}"
            f"http {{ access_log off; {scratch} {server} }}"
        )
        proxy = subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
        try:
            for password, status in (("wrong", 401), ("secret", 200)):
                login = {"username": "qa", "password": password}
                page = browser.new_page(ignore_https_errors=True, http_credentials=login)
                assert page.goto(f"https://blend.localhost:{port}/data").status == status
            page.locator("input[type=file]").first.set_input_files(tmp_path / "lot.csv")
            expect(page.get_by_text("lot.csv: 1 OK and 1 NG")).to_be_visible()
            page.close()
        finally:
            proxy.terminate()
            proxy.wait(30)
