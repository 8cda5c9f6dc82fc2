#!/bin/sh
# Crash-tests the service, after `mvn package`. PGHOST, PGPORT and the like name a PostgreSQL for tests.
cd "$(dirname "$0")" || exit
export PGHOST="${PGHOST:-127.0.0.1}" PGPORT="${PGPORT:-5432}" PGDATABASE="${PGDATABASE:-shop}" PGUSER="${PGUSER:-shop}"

exec lab check --promise once --engine artemis \
  --queue orders.placed --body order.json --id uuid --header _type=com.example.OrderPlaced \
  --link "db=$PGHOST:$PGPORT" --effects 'psql -XAtc "select order_id from invoices"' --output invoices.created \
  --env 'SPRING_ARTEMIS_BROKER_URL={LAB_JMS_URL}' \
  --env 'SPRING_ARTEMIS_USER={LAB_USER}' --env 'SPRING_ARTEMIS_PASSWORD={LAB_PASSWORD}' \
  --env "SPRING_DATASOURCE_URL=jdbc:postgresql://{LAB_DB_HOST}:{LAB_DB_PORT}/$PGDATABASE" \
  --env "SPRING_DATASOURCE_USERNAME=$PGUSER" --env "SPRING_DATASOURCE_PASSWORD=$PGPASSWORD" \
  "$@" -- java -jar target/invoices.jar
