package shop;

/** The shop has refused the customer's card, for good. */
final class CardDeclinedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CardDeclinedException(Order order) {
    super("The card for " + order.businessId() + " was declined");
  }
}
