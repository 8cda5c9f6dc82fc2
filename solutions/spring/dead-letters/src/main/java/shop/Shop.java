package shop;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

/** Where work takes effect. It does not validate: it takes whatever it is given. */
@Component
class Shop {
  private final RestClient http;

  Shop(@Value("${LAB_SHOP_URL}") String url) {
    http = RestClient.create(url);
  }

  /** Ships the order. A RestClientException is a fault that may pass. */
  void ship(Order order) {
    http.post()
        .uri("/work")
        .contentType(MediaType.APPLICATION_JSON)
        .body(order.json())
        .retrieve()
        .toBodilessEntity();
  }
}
