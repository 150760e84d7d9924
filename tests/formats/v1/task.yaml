postcond: 1
id: buy-mug
prompt: Buy the ${item}, and say what it cost.
start_url: http://shop.test/
params: {item: jug}
max_steps: 20
timeout: 300
labels: {site: shop}
variant_of: buy
events: {name: name, payload: data}
setup: [echo, up]
teardown: echo down
contract:
  expect:
    - event: {name: basket_add, where: {item: "${item}"}, per: item, undone_by: basket_remove}
    - answer: {money: 12.50}
