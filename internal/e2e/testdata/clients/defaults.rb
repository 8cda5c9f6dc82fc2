# frozen_string_literal: true

# With the stomp gem's defaults: sends two, receives both, acknowledges one.
# Usage: LAB_BROKER=$(lab broker url) ruby defaults.rb QUEUE

require 'stomp'

queue = ARGV.fetch(0)
frames = Queue.new
client = Stomp::Client.new(ENV.fetch('LAB_BROKER'))
client.publish(queue, 'first')
client.publish(queue, 'second')
client.subscribe(queue, ack: 'client') { |message| frames << message }
first = frames.pop
puts first.body, frames.pop.body
client.ack(first) { |receipt| frames << receipt }
frames.pop
client.close
