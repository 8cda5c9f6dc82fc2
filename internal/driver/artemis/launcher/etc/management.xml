<?xml version="1.0" encoding="UTF-8"?>
<!-- Artemis requires this file. Empty, it opens no JMX port. -->
<management-context xmlns="http://activemq.apache.org/schema"/>
