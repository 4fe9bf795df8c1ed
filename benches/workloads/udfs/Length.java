package bench;

import java.io.IOException;
import org.apache.pig.EvalFunc;
import org.apache.pig.data.Tuple;

public class Length extends EvalFunc<Integer> {
    @Override
    public Integer exec(Tuple input) throws IOException {
        return ((String) input.get(0)).length();
    }
}
