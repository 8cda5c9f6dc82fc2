package com.example;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.support.converter.MappingJackson2MessageConverter;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.MessageType;

/** Writes an invoice for each order that is placed, and announces it. */
@SpringBootApplication
public class InvoicesApplication {
  /** Runs until the process is ended. */
  public static void main(String[] args) {
    SpringApplication.run(InvoicesApplication.class, args);
  }

  @Bean
  MessageConverter jsonConverter(ObjectMapper mapper) {
    var converter = new MappingJackson2MessageConverter();
    converter.setObjectMapper(mapper);
    converter.setTargetType(MessageType.TEXT);
    converter.setTypeIdPropertyName("_type");
    return converter;
  }
}
