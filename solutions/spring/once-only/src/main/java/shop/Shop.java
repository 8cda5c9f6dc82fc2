package shop;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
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

  /** Charges for the order, every time. A RestClientException is a fault that may pass. */
  void charge(Order order) throws CardDeclinedException {
    post(order, http.post().uri("/work"));
  }

  /** Charges for the order, unless the shop has already charged under this key. */
  void chargeOnce(Order order, String key) throws CardDeclinedException {
    post(order, http.post().uri("/work").header("Idempotency-Key", key));
  }

  private void post(Order order, RestClient.RequestBodySpec request) {
    request
        .contentType(MediaType.APPLICATION_JSON)
        .body(order.json())
        .retrieve()
        .onStatus(
            HttpStatus.PAYMENT_REQUIRED::isSameCodeAs,
            (sent, answer) -> {
              throw new CardDeclinedException(order);
            })
        .toBodilessEntity();
  }
}
