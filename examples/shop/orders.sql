-- One row for each order, for `tidemark sink sql`. It runs on PostgreSQL and on SQLite.
CREATE TABLE IF NOT EXISTS orders (
  id       text PRIMARY KEY,
  customer text NOT NULL,
  total    numeric NOT NULL
);

[OrderPlaced]
INSERT INTO orders (id, customer, total) VALUES (:stream, :data.customer, :data.total);
