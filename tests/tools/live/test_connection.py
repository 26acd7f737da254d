"""A served page that is not alone, not reached directly, or not answered."""

import http.client

from playwright.sync_api import expect

from tinygrad_nn import live, playground


def test_only_a_change_by_another_view_puts_one_behind():
    app = live(lambda x: x * x, x=3)

    def behind():
        return [
            tab for tab in (1, 2) if app.answer({"do": "ping", "tab": tab})["behind"]
        ]

    for tab in 1, 2:
        app.answer({"do": "open", "tab": tab})
    app.answer({"do": "set", "name": "no such input", "tab": 2})
    assert behind() == []
    app.answer({"do": "set", "name": "x", "value": 4, "tab": 2})
    assert behind() == [1]
    app.answer({"do": "open", "tab": 1})
    assert behind() == []


def test_a_page_behind_https_follows_another_and_recovers_from_a_break(serve, visit):
    server = serve(live(lambda x: x * x, x=3))
    is_broken = False

    def proxy(route):
        if is_broken:
            return route.fulfill(status=502, body="<h1>Bad Gateway</h1>")
        connection = http.client.HTTPConnection(*server.server_address)
        headers = {"Host": "localhost:8443", "Origin": "https://localhost:8443"}
        path = route.request.url.removeprefix(headers["Origin"])
        connection.request(
            route.request.method, path, route.request.post_data_buffer, headers
        )
        reply = connection.getresponse()
        route.fulfill(
            status=reply.status, headers=dict(reply.headers), body=reply.read()
        )
        connection.close()

    page = visit("about:blank")
    page.route("**", proxy)
    page.goto(f"https://localhost:8443{server.path}?from=chat")
    expect(page.locator("#inputs")).to_contain_text("x grad 6")
    visit(server.address).get_by_label("x as a number").fill("4")
    expect(page.locator("#inputs")).to_contain_text("x grad 8")

    is_broken = True
    (box := page.get_by_label("x as a number")).fill("5")
    expect(page.locator("#notice")).to_contain_text("Python has stopped")
    is_broken = False
    expect(page.locator("#notice")).to_contain_text(
        "out of date until your next change"
    )
    box.fill("6")
    expect(page.locator("#inputs")).to_contain_text("x grad 12")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_stopped_server_is_said_in_view(serve, visit):
    servers = [serve(live(lambda x: x * x, x=3)), serve(playground())]
    pages = [visit(server.address) for server in servers]
    expect(pages[0].locator("#inputs")).to_contain_text("x grad 6")
    pages[1].click("#train")
    expect(pages[1].locator("#train")).to_have_text("Pause")
    for server in servers:
        server.shutdown()
        server.server_close()
    for page in pages:
        expect(notice := page.locator("#notice")).to_contain_text("Python has stopped")
        for width, height in (1280, 720), (375, 667):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("scrollTo(0, 9999)")
            expect(notice).to_be_in_viewport(ratio=1)
    expect(pages[1].locator("#train")).to_have_text("Play")
