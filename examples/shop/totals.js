// What each customer has ordered, keyed by the customer's name.
fromCategory('order')
  .partitionBy(event => event.data.customer)
  .when({
    $init: () => ({ orders: 0, spent: 0 }),
    OrderPlaced(state, event) {
      state.orders += 1;
      state.spent += event.data.total;
    },
  });
