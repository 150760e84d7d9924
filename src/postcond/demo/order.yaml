postcond: 1
name: order placed
site: ${site}
expect:
  - selector: "[data-status='ready']"
  - url: /orders/42?tab=summary
  - heading: Order confirmed
  - element: {role: button, name: Track order, enabled: true}
