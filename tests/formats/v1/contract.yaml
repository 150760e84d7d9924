postcond: 1
name: order placed
site: http://shop.test
params: {order: 42}
timeout: 5
hold: 0.1
url_rule: {trailing_slash: ignore, ignore_params: [ref]}
ignore_requests: [/metrics]
guards: {status: true}
expect:
  - url: /orders/${order}?tab=summary
  - title: {$contains: Order}
  - status: 200
  - selector: "[data-status='ready']"
  - heading: Order confirmed
  - element: {role: button, name: Track order, enabled: true}
  - any: [{text: Blue mug}, {text: Blaue Tasse}]
  - not: {text: Sign in}
  - request: {method: POST, url: /api/orders, status: 201, body: {qty: {$min: 1}}, response: {state: paid}, count: 1}
  - cookie: session
abort_if:
  - text: Card declined
