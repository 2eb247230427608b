import ifaddr
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from inkdigit.app.guard import Guard
from inkdigit.app.links import hosts, with_token

TOKEN = "a token & more"
OWN_ORIGIN = "http://testserver"
OTHER_ORIGINS = ["http://other.example", "http://testserver:81", "null"]


async def greet(socket):
    await socket.accept()
    await socket.send_text("inside")
    await socket.close()


@pytest.fixture
def visitor():
    page = Route("/{path:path}", lambda _: PlainTextResponse("inside"), methods=["GET", "POST"])
    return TestClient(Guard(Starlette(routes=[WebSocketRoute("/socket", greet), page]), TOKEN))


@pytest.fixture
def admitted(visitor):
    visitor.get(with_token("", TOKEN))
    return visitor


@pytest.mark.parametrize(
    "address", ["/", "/review/pages/1.jpg", "/?token=", "/?token=wrong", "/?token=é"]
)
def test_nothing_opens_without_the_token(visitor, address):
    response = visitor.get(address)
    assert response.status_code == 401
    assert "whole link" in response.text


def test_the_refusal_is_in_the_visitors_language(visitor):
    assert "完整链接" in visitor.get("/", headers={"accept-language": "zh-CN"}).text


def test_the_link_lets_in_and_leaves_the_token_nowhere(visitor):
    response = visitor.get(with_token("", TOKEN))
    assert (response.text, str(response.url)) == ("inside", f"{OWN_ORIGIN}/")
    cookie = response.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "token" not in cookie
    assert visitor.get("/train").text == "inside"


def test_a_bearer_token_works_as_it_does_on_the_api(visitor):
    assert visitor.get("/", headers={"authorization": f"Bearer {TOKEN}"}).text == "inside"
    assert visitor.get("/", headers={"authorization": "Bearer wrong"}).status_code == 401


def test_the_socket_needs_the_cookie(visitor):
    with pytest.raises(WebSocketDisconnect), visitor.websocket_connect("/socket"):
        pass


def test_the_apps_own_page_may_post_and_connect(admitted):
    assert admitted.post("/", headers={"origin": OWN_ORIGIN}).text == "inside"
    with admitted.websocket_connect("/socket", headers={"origin": OWN_ORIGIN}) as socket:
        assert socket.receive_text() == "inside"


@pytest.mark.parametrize("origin", OTHER_ORIGINS)
def test_another_website_cannot_use_the_cookie(admitted, origin):
    assert admitted.post("/", headers={"origin": origin}).status_code == 403
    with (
        pytest.raises(WebSocketDisconnect),
        admitted.websocket_connect("/socket", headers={"origin": origin}),
    ):
        pass


def test_another_website_cannot_frame_the_app_or_show_its_pictures(admitted):
    headers = admitted.get("/").headers
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["cross-origin-resource-policy"] == "same-origin"


def test_a_phone_is_given_the_networks_addresses(monkeypatch):
    addresses = ["127.0.0.1", "192.0.2.7", ("fe80::1", 0, 2), ("2001:db8::7", 0, 0)]
    adapter = ifaddr.Adapter("net", "net", [ifaddr.IP(each, 24, "net") for each in addresses])
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: [adapter])
    assert hosts("0.0.0.0") == ["0.0.0.0", "192.0.2.7"]
    assert hosts("::") == ["::", "2001:db8::7"]
    assert hosts("127.0.0.1") == ["127.0.0.1"]
