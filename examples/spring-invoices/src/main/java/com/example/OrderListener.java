package com.example;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.stereotype.Component;

@Component
class OrderListener {
  private final JdbcTemplate jdbc;
  private final JmsTemplate jms;

  OrderListener(JdbcTemplate jdbc, JmsTemplate jms) {
    this.jdbc = jdbc;
    this.jms = jms;
  }

  @JmsListener(destination = "orders.placed")
  void onOrder(OrderPlaced order) {
    saveInvoice(order);
    // Also when the invoice was there already: the last attempt may have died just here.
    jms.convertAndSend("invoices.created", new InvoiceCreated(order.orderId(), order.total()));
  }

  private void saveInvoice(OrderPlaced order) {
    jdbc.update(
        "INSERT INTO invoices (order_id, customer, total) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        order.orderId(), order.customer(), order.total());
  }
}
