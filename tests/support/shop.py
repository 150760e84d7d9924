"""A shop that wants a login before it shows an order. Every gate and integration is tried on it."""

LOGIN = """<title>Sign in</title><h1>Sign in</h1>
<form method="post" action="/login"><label>Password <input type="password" name="password" value="opensesame"></label>
<button>Sign in</button></form>"""


def open_shop(site, order=42):
    """Serve the shop, and return the contract for reaching the order's page. Signing in leads there."""
    path = f"/orders/{order}"
    site.page("/", f'<title>Shop</title><h1>Shop</h1><a href="{path}">Your order</a>')
    site.page("GET /login", LOGIN)
    cookie = f"session{site.server_port}"
    site.reply("POST /login", status=303, headers={"Location": path, "Set-Cookie": f"{cookie}=1"})

    def show_order(handler):
        if cookie in handler.headers.get("Cookie", ""):
            page = f"<!doctype html><title>Order</title><h1>Order {order} confirmed</h1><p>Ships from Lisbon</p>"
            handler.answer(page, 200, {"Content-Type": "text/html", "Cache-Control": "no-store"})
        else:
            handler.answer("", 302, {"Location": "/login", "Cache-Control": "no-store"})

    site.route(path, show_order)
    expect = [{"url": path}, {"heading": f"Order {order} confirmed"}]
    return {"postcond": 1, "name": "order shown", "site": site.url, "timeout": 0.3, "expect": expect}
