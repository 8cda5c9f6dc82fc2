package com.example;

import java.math.BigDecimal;
import java.util.UUID;

record OrderPlaced(UUID orderId, String customer, BigDecimal total) {}
