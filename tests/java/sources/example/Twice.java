package example;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.pig.EvalFunc;
import org.apache.pig.FuncSpec;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.schema.Schema;

/** Repeats a text, and has an overload that doubles a long. */
public class Twice extends EvalFunc<String> {
  @Override
  public String exec(Tuple input) throws IOException {
    return (String) input.get(0) + input.get(0);
  }

  @Override
  public List<FuncSpec> getArgToFuncMapping() {
    return Arrays.asList(taking(Twice.class, DataType.CHARARRAY), taking(OfLong.class, DataType.LONG));
  }

  private static FuncSpec taking(Class<?> overload, byte type) {
    return new FuncSpec(overload.getName(), new Schema(new Schema.FieldSchema(null, type)));
  }

  public static class OfLong extends EvalFunc<Long> {
    @Override
    public Long exec(Tuple input) throws IOException {
      return input.get(0) == null ? null : 2 * (Long) input.get(0);
    }
  }
}
