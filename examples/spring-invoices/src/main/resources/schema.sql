CREATE TABLE IF NOT EXISTS invoices (
  number bigserial PRIMARY KEY,
  order_id uuid NOT NULL UNIQUE,
  customer text NOT NULL,
  total numeric NOT NULL
);
