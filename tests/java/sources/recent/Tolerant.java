package recent;

import org.apache.pig.CounterBasedErrorHandler;
import org.apache.pig.ErrorHandler;
import org.apache.pig.ErrorHandling;

/** Lets the settings say how many rows it may refuse. */
public class Tolerant extends example.Reversed implements ErrorHandling {
  public Tolerant() {
    super(",");
  }

  @Override
  public ErrorHandler getErrorHandler() {
    return new CounterBasedErrorHandler();
  }
}
