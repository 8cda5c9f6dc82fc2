package shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Starts Spring, which feeds {@link OrderListener} as application.properties says. */
@SpringBootApplication
public class Worker {
  /** Works until it is ended. */
  public static void main(String[] args) {
    SpringApplication.run(Worker.class, args);
  }
}
