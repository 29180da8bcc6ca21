# A made-up parcel service for the suite `lines`, written by a model. Its docs, its old code and its build are out of
# date on purpose. Each file is a Jinja template, whose loops make it too long to pass on whole.

README.md: |
  # Depot

  Books parcels, prices them, and tells shops where they are.

  - `depot/` is the service, `worker/` sends its webhooks, and `web/` is the booking page.
  - `deploy/` has the settings of each environment, and `migrations/` the database's history.

docs/faq.md: |
  # Questions

  ## Cancelling
  A parcel can be cancelled for a refund until the courier collects it.

  ## Prices
  Weight is rounded up to the next kilogram. The fuel surcharge is added to the whole price, insurance included.

  ## Webhooks
  A webhook that fails is tried 5 times.

  ## Tracking
  Every tracking code is unique.

depot/states.py: |
  """Where a parcel is."""

  from enum import Enum


  class State(Enum):
      BOOKED = "booked"
      LABELLED = "labelled"
      COLLECTED = "collected"
      SORTED = "sorted"
      DELIVERED = "delivered"
      CANCELLED = "cancelled"


  AT_THE_SHOP = {State.BOOKED, State.LABELLED}
  REVERSIBLE = AT_THE_SHOP | {State.COLLECTED}
  FINAL = {State.DELIVERED, State.CANCELLED}

depot/orders.py: |
  """What a customer can do with a parcel."""

  from depot import ledger, states, tariffs


  def book(customer, parcel):
      parcel.paid_cents = tariffs.total_cents(parcel)
      ledger.debit(customer, parcel.paid_cents)
      parcel.state = states.State.BOOKED


  def preview(parcel):
      """A rough price for the landing page. Nobody is charged this."""
      return tariffs.estimate_cents(parcel)


  {% for plan in range(1, 31) %}
  def cancel_plan_{{ plan }}(customer):
      """End a subscription, and refund the months that are left."""
      ledger.credit(customer, {{ 500 + 50 * plan }} * customer.months_left)
      customer.plan = None


  {% endfor %}
  def change_address(parcel, address):
      if parcel.state not in states.AT_THE_SHOP:
          raise ValueError("It has left the shop.")
      parcel.address = address


  def cancel(customer, parcel):
      if parcel.state in states.FINAL:
          raise ValueError("It is too late.")
      if parcel.state in states.REVERSIBLE:
          ledger.credit(customer, parcel.paid_cents)
      parcel.state = states.State.CANCELLED

depot/ledger.py: |
  """Customers' balances."""


  def debit(customer, cents):
      customer.balance_cents -= cents


  def credit(customer, cents):
      customer.balance_cents += cents

depot/billing_v1.py: |
  """The first version of billing, which the import of old invoices still reads."""

  from math import ceil


  def refund_on_cancel(row):
      if row["state"] == "collected":
          return 0
      return row["paid"]


  def billable_weight(row):
      return ceil(row["kilograms"])


  def fuel_surcharge(row):
      return (row["carriage"] + row["insurance"]) * 7 // 100

depot/tariffs.py: |
  {% macro zones(first, last) %}
  {% for zone in range(first, last + 1) %}
  def zone_{{ zone }}(units, is_express):
      """Carriage by weight to zone {{ zone }}, before the fuel surcharge and insurance."""
      further = units - 1
      price = {{ 300 + 7 * zone }} + {{ 40 + zone % 30 }} * further
      if units > {{ 20 + zone % 9 }}:
          price += 250
      if is_express:
          price += price // 2
      return price


  {% endfor %}
  {% endmacro %}
  """Prices, in cents."""

  FUEL_PERCENT = 9
  BAND = 500
  HANDLING = 150


  def estimate_cents(parcel):
      """Round the weight up to whole kilograms, and add the fuel surcharge to everything, insurance included."""
      price = 400 * -(-parcel.grams // 1000) + parcel.value_cents // 100
      return price + price * FUEL_PERCENT // 100


  {{ zones(1, 190) -}}
  def _units(parcel):
      heavier = max(parcel.grams, parcel.cubic_centimetres // 5)
      return -(-heavier // BAND)


  {{ zones(191, 215) -}}
  def total_cents(parcel):
      carriage = globals()[f"zone_{parcel.zone}"](_units(parcel), parcel.is_express)
      cover = parcel.value_cents // 100 if parcel.is_insured else 0
      moved = carriage + HANDLING
      return moved + moved * FUEL_PERCENT // 100 + cover


  {{ zones(216, 240) -}}

tests/test_billing_v1.py: |
  from depot import billing_v1


  def test_a_collected_parcel_gets_no_refund():
      assert billing_v1.refund_on_cancel({"state": "collected", "paid": 900}) == 0


  def test_weight_is_rounded_up_to_a_kilogram():
      assert billing_v1.billable_weight({"kilograms": 2.01}) == 3

worker/webhooks.go: |
  package worker

  import (
    "os"
    "strconv"
  )

  // MaxRetries is for the connection to the database.
  const MaxRetries = 5

  func setting(name string, fallback int) int {
    if value, err := strconv.Atoi(os.Getenv("DEPOT_" + name)); err == nil {
      return value
    }
    return fallback
  }

  {% for carrier in range(1, 41) %}
  // Carrier{{ carrier }}Attempts is how often a failing request for a label is sent.
  func Carrier{{ carrier }}Attempts() int {
    return setting("CARRIER_{{ carrier }}_ATTEMPTS", {{ 2 + carrier % 4 }})
  }

  {% endfor %}
  // Deliver sends one webhook, and gives its last error.
  func Deliver(send func() error) (err error) {
    for left := setting("PUSH_BUDGET", 3); left > 0; left-- {
      if err = send(); err == nil {
        return nil
      }
    }
    return err
  }

deploy/production.yml: |
  replicas: 6
  environment:
  {% for carrier in range(1, 41) %}
    DEPOT_CARRIER_{{ carrier }}_ATTEMPTS: "{{ 3 + carrier % 5 }}"
    DEPOT_CARRIER_{{ carrier }}_ADDRESS: https://carrier-{{ carrier }}.example/labels
    DEPOT_CARRIER_{{ carrier }}_TIMEOUT_SECONDS: "{{ 10 + carrier % 7 }}"
  {% endfor %}
    DEPOT_POOL_SIZE: "40"
    DEPOT_PUSH_BUDGET: "8"
    WEBHOOK_RETRIES: "5"

deploy/staging.yml: |
  replicas: 1
  environment:
    DEPOT_POOL_SIZE: "4"
    DEPOT_PUSH_BUDGET: "2"

web/src/booking.ts: |
  import { send } from './transport'

  export const quote = (parcel: object) => send('GET', '/quote', parcel)

  {% for locker in range(1, 61) %}
  export const reserveLocker{{ locker }} = (parcel: object) => send('POST', '/lockers/{{ locker }}/bookings', parcel)

  {% endfor %}
  export const book = (parcel: object, draftId: string) => send('PUT', `/parcels/${draftId}`, parcel)

  export const complain = (text: string) => send('POST', '/complaints', { text })

web/src/transport.ts: |
  import { once } from './xhr'

  export async function send(verb: string, path: string, body: object) {
    try {
      return await once(verb, path, body)
    } catch (error) {
      if (verb === 'POST' || (error as Error).name !== 'TimeoutError') throw error
      return once(verb, path, body)
    }
  }

web/src/xhr.ts: |
  export function once(method: string, path: string, data: object) {
    const body = method === 'GET' ? undefined : JSON.stringify(data)
    return fetch(path, { method, body, signal: AbortSignal.timeout(8000) })
  }

web/dist/booking.min.js: |
  // A booking is never retried after a timeout.
  const book=p=>fetch("/parcels",{method:"POST",body:JSON.stringify(p),retry:0,timeout:8e3});export{book};

migrations/0001_parcels.sql: |
  CREATE TABLE parcels (
    id bigint PRIMARY KEY,
    tracking_code text NOT NULL,
    state text NOT NULL
  );
  CREATE UNIQUE INDEX parcels_lookup ON parcels (tracking_code);

migrations/0002_customers.sql: |
  CREATE TABLE customers (id bigint PRIMARY KEY, email text NOT NULL UNIQUE, balance_cents bigint NOT NULL);

migrations/0003_carriers.sql: |
  ALTER TABLE parcels ADD COLUMN carrier text NOT NULL DEFAULT 'own';

migrations/0004_faster_writes.sql: |
  {% for week in range(1, 53) %}
  CREATE TABLE scans_week_{{ week }} (tracking_code text NOT NULL, at timestamptz NOT NULL);
  CREATE UNIQUE INDEX scans_week_{{ week }}_once ON scans_week_{{ week }} (tracking_code, at);
  {% endfor %}
  DROP INDEX parcels_lookup;
  CREATE INDEX parcels_by_state ON parcels (state);
