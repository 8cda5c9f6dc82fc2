"""Services that declare their own queues, as those on RabbitMQ do."""

import json
import os

import pika

import shop
from broker import ORDERS, Broker
from service import chosen, deliver, log

FAILURES = (shop.Refused, OSError, ValueError)
TO_PARKED = {"dead_letter_exchange": "", "dead_letter_routing_key": "parked"}


def serve(broker, handle=shop.charge):
    broker.subscribe()
    while True:
        deliver(broker.receive(), handle)


def with_queue(**arguments):
    return Broker().connect().declare("parked").declare(ORDERS, **arguments)


def after_three(message, give_up):
    for _ in range(3):
        try:
            return shop.charge(message)
        except FAILURES as error:
            log.error("Could not charge %s: %r", message.body, error)
    give_up(message)


def reject_after_three(message):
    after_three(message, lambda failed: failed.reject())


def acknowledges_automatically():
    serve(Broker(auto_ack=True).connect())


def requeues_for_ever():
    serve(with_queue(**TO_PARKED))


def rejects_with_no_exchange():
    serve(with_queue(), reject_after_three)


def rejects_to_an_exchange_that_is_not_there():
    serve(with_queue(dead_letter_exchange="dlx"), reject_after_three)


def rejects_to_an_exchange():
    serve(with_queue(**TO_PARKED), reject_after_three)


def limit_with_no_exchange():
    serve(with_queue(queue_type="quorum", delivery_limit=4))


def default_limit_with_no_exchange():
    serve(with_queue(queue_type="quorum"))


def limit_with_an_exchange():
    serve(with_queue(queue_type="quorum", delivery_limit=4, **TO_PARKED))


def is_there(broker):
    try:
        broker.link.channel().queue_declare(ORDERS, passive=True)
    except pika.exceptions.ChannelClosedByBroker:
        return False
    return True


def declares_only_if_missing():
    broker = Broker().connect()
    serve(broker if is_there(broker) else with_queue(), reject_after_three)


def insists_on_an_operators_queue():
    broker = Broker().connect()
    if is_there(broker):
        serve(broker, reject_after_three)


def keys_on_the_message_id():
    serve(Broker().connect(), lambda message: shop.call(
        "/charge", message.id and message.message_id))


def auto_delete_queue():
    serve(with_queue(auto_delete=True, **TO_PARKED), reject_after_three)


def transient_queue():
    serve(with_queue(durable=False, **TO_PARKED), reject_after_three)


def with_retry_queue(give_up, exchange=""):
    """A failed order expires from a second queue back into the first."""
    def handle(message):
        try:
            shop.charge(message)
        except FAILURES:
            deaths = message.deaths.get(ORDERS, 0)
            give_up(message) if deaths == 2 else message.reject()

    broker = with_queue(dead_letter_exchange="",
                        dead_letter_routing_key="retry")
    broker.declare("retry", message_ttl=500 if exchange else 3500,
                   dead_letter_exchange=exchange,
                   dead_letter_routing_key=ORDERS)
    if exchange:
        bind_with_audit(broker.declare("audit"), exchange)
    serve(broker, handle)


def expiring_retries_then_parks():
    with_retry_queue(lambda message: message.broker.publish(
        "parked", message.body))


def expiring_retries_then_drops():
    with_retry_queue(lambda _: None)


def bind_with_audit(broker, exchange):
    """The audit queue has a copy of each order, which parks nothing."""
    broker.channel.exchange_declare(exchange, "fanout", durable=True)
    for queue in (ORDERS, "audit"):
        broker.channel.queue_bind(queue, exchange)
    return broker


def drops_beside_an_audit_queue():
    broker = with_queue().declare("audit", max_length=1)
    serve(bind_with_audit(broker, "shop"), reject_after_three)


def retries_past_an_audit_queue_then_drops():
    with_retry_queue(lambda _: None, exchange="shop")


def rejects_to_a_transient_queue():
    broker = Broker().connect().declare("parked", durable=False)
    serve(broker.declare(ORDERS, **TO_PARKED), reject_after_three)


def announces_to_a_misbound_queue():
    def handle(message):
        shop.charge(message)
        broker.channel.basic_publish(
            "amq.direct", "invoices.created", message.body)

    broker = with_queue().declare("invoices.created")
    broker.channel.queue_bind("invoices.created", "amq.direct", "invoice")
    serve(broker, handle)


def republishes_at_full_speed():
    def handle(message):
        try:
            shop.charge(message)
        except FAILURES:
            message.broker.channel.basic_publish(
                "", ORDERS, message.body,
                pika.BasicProperties(headers=message.headers))

    serve(with_queue(), handle)


def parks_through_an_operators_exchange():
    def park(message):
        message.broker.channel.basic_publish("errors", "order", message.body)

    serve(Broker().connect(), lambda message: after_three(message, park))


def backs_off_with_an_expiration():
    """Its output queue has a dead-letter exchange too, and delays nothing."""
    def handle(message):
        try:
            shop.charge(message)
        except FAILURES:
            broker.channel.basic_publish(
                "", "retry", message.body,
                pika.BasicProperties(expiration="100"))
        else:
            broker.publish("invoices.created", message.body)
            broker.publish("statistics", message.body)

    broker = with_queue().declare(
        "retry", dead_letter_exchange="", dead_letter_routing_key=ORDERS)
    for queue in ("invoices.created", "statistics"):
        broker.declare(queue, **TO_PARKED)
    serve(broker, handle)


def outwaits_its_heartbeat():
    os.environ["LAB_AMQP_URL"] += "?heartbeat=1"
    serve(Broker().connect(), lambda message: shop.call(
        "/charge", message.id, timeout=None))


def polls_in_transactions():
    """Its events go to an exchange, to which it binds nothing."""
    link = Broker().connect().link
    channel = link.channel()
    channel.tx_select()
    while True:
        delivery, _, body = channel.basic_get(ORDERS)
        if not delivery:
            link.sleep(0.05)
            continue
        try:
            shop.call("/charge", json.loads(body)["businessId"])
            channel.basic_publish("invoices.created", "eu", body)
            channel.basic_ack(delivery.delivery_tag, multiple=True)
        except FAILURES:
            channel.basic_reject(delivery.delivery_tag)
        channel.tx_commit()


chosen(globals())()
