-- For PostgreSQL and SQLite alike.
CREATE TABLE invoices (order_id text PRIMARY KEY);
CREATE TABLE payments (order_id text);
CREATE TABLE seen (order_id text PRIMARY KEY);
CREATE TABLE inbox (order_id text PRIMARY KEY);
CREATE TABLE outbox (order_id text PRIMARY KEY);
CREATE VIEW effects AS SELECT order_id FROM invoices UNION ALL SELECT order_id FROM payments;
