-- The table for orders.csv, and an index for each of two common questions.
CREATE TABLE IF NOT EXISTS orders (
  order_id    TEXT PRIMARY KEY,
  user_id     TEXT,
  status      TEXT,
  create_time TIMESTAMP,
  amount      DECIMAL(12,2)
);

-- One user's latest orders, answered from the index alone.
CREATE INDEX IF NOT EXISTS idx_user_order ON orders (user_id, create_time DESC)
  INCLUDE (status, amount);

-- Orders in one state over a span of time.
CREATE INDEX IF NOT EXISTS idx_status_order ON orders (status, create_time DESC);
