package com.example;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.UUID;
import org.springframework.amqp.core.BindingBuilder;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.FanoutExchange;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.core.TopicExchange;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.support.converter.Jackson2JsonMessageConverter;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.handler.annotation.SendTo;

/** Charges each order that is placed, and announces it. */
@SpringBootApplication
public class PaymentsApplication {
  record Order(UUID orderId) {}

  private final HttpClient http = HttpClient.newHttpClient();

  @Value("${payments.url}/charges")
  private URI charges;

  /** Runs until the process is ended. */
  public static void main(String[] args) {
    SpringApplication.run(PaymentsApplication.class, args);
  }

  @Bean
  Declarables routes() {
    var shop = new TopicExchange("shop");
    var dead = new FanoutExchange("payments.dead");
    var orders =
        QueueBuilder.durable("payments.orders").quorum().deadLetterExchange(dead.getName()).build();
    var failed = QueueBuilder.durable("payments.failed").quorum().build();
    return new Declarables(
        shop, dead, orders, failed, new TopicExchange("payments"),
        BindingBuilder.bind(orders).to(shop).with("order.*"),
        BindingBuilder.bind(failed).to(dead));
  }

  @Bean
  MessageConverter jsonConverter(ObjectMapper mapper) {
    return new Jackson2JsonMessageConverter(mapper);
  }

  @RabbitListener(queues = "payments.orders")
  @SendTo("payments/payments.taken")
  Order onOrder(Order order) throws IOException, InterruptedException {
    var request =
        HttpRequest.newBuilder(charges)
            .timeout(Duration.ofSeconds(3))
            .header("Idempotency-Key", order.orderId().toString())
            .POST(HttpRequest.BodyPublishers.ofString(order.toString()))
            .build();
    int status = http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
    if (status != 200) {
      throw new IOException("the answer was " + status);
    }
    return order;
  }
}
