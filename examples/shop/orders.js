// One row for each open order, found by its customer, its total or any of its items.
fromCategory('order')
  .foreachStream()
  .when({
    OrderPlaced: (state, event) => event.data,
    OrderCancelled() {
      deleteKey();
    },
  })
  .indexBy('customer', 'total', 'items');
