// What was ordered in each minute. An order up to an hour late still corrects its minute.
fromCategory('order')
  .window({ tumbling: '1m', lateness: '1h', keep: '3650d' })
  .when({
    $init: () => ({ revenue: 0 }),
    OrderPlaced(state, event) {
      state.revenue += event.data.total;
    },
  })
  .outputTo('revenue');
