<?xml version="1.0" encoding="UTF-8"?>
<!-- lab rewrites this folder at every start. -->{{/* The blocks are printed by `lab broker config` too. */}}
<configuration xmlns="urn:activemq">
  <core xmlns="urn:activemq:core">
    <name>acklab</name>

    <acceptors>
      <!-- A busy laptop may miss four heart-beats before its connection is charged an attempt.
           Management requests block their network thread, so a class needs more than three for each core.
           CORE is for JMS clients. With no connector to announce, they keep to the address that they were given.
           AMQP is for `lab queue`, which needs its browse and its types.
           AMQP and OpenWire are also for the workers that `lab check` is given. -->
      <acceptor name="stomp">tcp://127.0.0.1:{{.Port}}?protocols=STOMP,CORE,AMQP,OPENWIRE;supportAdvisory=false;{{block "stomp" .}}heartBeatToConnectionTtlModifier=5.0;remotingThreads=64{{end}}</acceptor>
    </acceptors>
    <jmx-management-enabled>false</jmx-management-enabled>

    <!-- The acceptor also speaks WebSocket, so without a login any web page could use it. -->
    <security-enabled>true</security-enabled>
    <!-- The cluster user skips every check, and its default password is public. -->
    <cluster-password>{{.ClusterPassword}}</cluster-password>
    <security-settings>
      <security-setting match="#">
        <permission roles="lab" type="createAddress"/>
        <permission roles="lab" type="deleteAddress"/>
        <permission roles="lab" type="createDurableQueue"/>
        <permission roles="lab" type="deleteDurableQueue"/>
        <permission roles="lab" type="createNonDurableQueue"/>
        <permission roles="lab" type="deleteNonDurableQueue"/>
        <permission roles="lab" type="send"/>
        <permission roles="lab" type="consume"/>
        <permission roles="lab" type="browse"/>
        <permission roles="lab" type="manage"/>
        <permission roles="lab" type="view"/>
        <permission roles="lab" type="edit"/>
      </security-setting>
    </security-settings>

    <bindings-directory>data/bindings</bindings-directory>
    <journal-directory>data/journal</journal-directory>
    <paging-directory>data/paging</paging-directory>
    <large-messages-directory>data/large-messages</large-messages-directory>

    <journal-type>NIO</journal-type>
    <journal-datasync>true</journal-datasync>
    <!-- In nanoseconds. The default caps one connection near 290 confirmed operations a second. -->
    <journal-buffer-timeout>100000</journal-buffer-timeout>
    <!-- Files are filled when they are made, so small ones start fast. -->
    <journal-file-size>1M</journal-file-size>
    <journal-min-files>2</journal-min-files>
    <journal-pool-files>10</journal-pool-files>
    <!-- The default waits for ever, in silence, when another broker has this folder. -->
    <journal-lock-acquisition-timeout>10000</journal-lock-acquisition-timeout>
{{block "brokerWide" .}}
    <!-- A restart must not forget attempts. -->
    <persist-delivery-count-before-delivery>true</persist-delivery-count-before-delivery>
    <max-redelivery-records>-1</max-redelivery-records>
    <message-expiry-scan-period>250</message-expiry-scan-period>
    <!-- Deliveries share this pool with clean-ups that queue for a lock, and a class fills the usual 30 threads with those. -->
    <thread-pool-max-size>300</thread-pool-max-size>{{end}}

    <!-- The default stops at 90% of the disk, which many laptops have passed. -->
    <max-disk-usage>-1</max-disk-usage>
    <min-disk-free>{{.MinDiskFree}}</min-disk-free>
    <disk-scan-period>1000</disk-scan-period>
    <!-- A tenth of the heap: an order takes twice what Artemis accounts for, and reading bodies loads a paged queue whole. -->
    <global-max-size>200M</global-max-size>

    <!-- To the analyser, a laptop that slept looks like a broker that hung. -->
    <critical-analyzer>false</critical-analyzer>
    <configuration-file-refresh-period>-1</configuration-file-refresh-period>
{{block "addresses" .}}
    <address-settings>
      <address-setting match="lab.#">
        <!-- A queue made on demand would be multicast, and lose what is sent to it. -->
        <auto-create-queues>false</auto-create-queues>
        <auto-create-addresses>false</auto-create-addresses>
        <auto-delete-queues>false</auto-delete-queues>
        <auto-delete-addresses>false</auto-delete-addresses>
        <!-- Browsing needs whole headers, and all of a paged queue. -->
        <management-message-attribute-size-limit>-1</management-message-attribute-size-limit>
        <max-read-page-bytes>-1</max-read-page-bytes>
        <max-read-page-messages>-1</max-read-page-messages>
        <management-browse-page-size>2147483647</management-browse-page-size>
        <!-- The side queues' policy. Without it each gets an entry of its own, which is slow with hundreds of queues. -->
        <max-delivery-attempts>-1</max-delivery-attempts>
        <redelivery-delay>0</redelivery-delay>
        <redelivery-delay-multiplier>1</redelivery-delay-multiplier>
        <max-redelivery-delay>0</max-redelivery-delay>
        <!-- Unset, they would be inherited, or warned of for every queue at every change of any setting. -->
        <dead-letter-address/>
        <expiry-address/>
      </address-setting>
      <!-- It never has a queue, so it would be swept away even while in use. -->
      <address-setting match="activemq.management">
        <auto-delete-addresses>false</auto-delete-addresses>
      </address-setting>
    </address-settings>

    <addresses>
      <!-- Management replies. Each client subscribes with a selector for its own. -->
      {{- range 16}}
      <address name="lab.replies.{{.}}"><multicast/></address>
      {{- end}}
    </addresses>{{end}}

    <broker-plugins>
      <broker-plugin class-name="acklab.LabPlugin">
        <property key="ownedByLab" value="true"/>
      </broker-plugin>
    </broker-plugins>
    <remoting-incoming-interceptors>
      <class-name>acklab.LabPlugin</class-name>
    </remoting-incoming-interceptors>
    {{block "interceptors" .}}<remoting-outgoing-interceptors>
      <class-name>acklab.LabPlugin</class-name>
    </remoting-outgoing-interceptors>{{end}}
  </core>
</configuration>
