package recent;

import org.apache.pig.EvalFunc;
import org.apache.pig.LoadCaster;
import org.apache.pig.builtin.Utf8StorageConverter;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;

/** Asks for something that Pigbook refuses, as its constructor's argument says. */
public class Odd extends EvalFunc<Object> {
  private final String wish;

  public Odd(String wish) {
    this.wish = wish;
  }

  @Override
  public Object exec(Tuple input) {
    Object value = new DataByteArray("7");
    for (int level = 0; wish.equals("depth") && level < 2000; level++) {
      value = TupleFactory.getInstance().newTuple(value);
    }
    return value;
  }

  @Override
  public boolean needEndOfAllInputProcessing() {
    return wish.equals("end");
  }

  @Override
  public LoadCaster getLoadCaster() {
    return wish.equals("caster") ? new Utf8StorageConverter() {} : null;
  }
}
