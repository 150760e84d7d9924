postcond: 1
name: order placed
site: http://shop.test
expect:
  - heading: Order confirmed
  - request: {method: POST, url: /api/orders, body: {qty: 2}, count: 1}
  - socket: {sent: {type: notify}}
  - no_other_writes: true
