package com.example;

import java.math.BigDecimal;
import java.util.UUID;

record InvoiceCreated(UUID orderId, BigDecimal total) {}
