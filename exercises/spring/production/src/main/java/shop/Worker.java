package shop;

import jakarta.jms.ConnectionFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.jms.DefaultJmsListenerContainerFactoryConfigurer;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.util.backoff.FixedBackOff;

/** Starts Spring, which feeds {@link OrderListener} as application.properties says. */
@SpringBootApplication
public class Worker {
  /** Works until it is ended. */
  public static void main(String[] args) {
    SpringApplication.run(Worker.class, args);
  }

  @Bean
  DefaultJmsListenerContainerFactory jmsListenerContainerFactory(
      DefaultJmsListenerContainerFactoryConfigurer configurer, ConnectionFactory connections) {
    var factory = new DefaultJmsListenerContainerFactory();
    configurer.configure(factory, connections);
    // TODO (disconnect): it connects again twice, 100 ms apart. How long does a restart take?
    factory.setBackOff(new FixedBackOff(100, 2));
    return factory;
  }
}
