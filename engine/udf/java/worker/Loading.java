package pigbook;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.pig.LoadCaster;
import org.apache.pig.LoadFunc;
import org.apache.pig.LoadMetadata;
import org.apache.pig.ResourceSchema;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigSplit;
import org.apache.pig.builtin.Utf8StorageConverter;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.io.BinStorageRecordWriter;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.util.UDFContext;
import org.apache.pig.newplan.logical.Util;

/** Runs a user's LoadFunc on one file, and writes the records in BinStorage's format. */
final class Loading {
  private static final String SIGNATURE = "load";

  private Loading() {}

  static void describe(Json request, Map<String, Object> reply) throws IOException {
    Context context = Context.forPlanning(request.get("properties"));
    LoadFunc loader = instantiate(request);
    ResourceSchema known = null;
    if (loader instanceof LoadMetadata) {
      Job job = Job.getInstance(context.withDefaults());
      known = ((LoadMetadata) loader).getSchema(request.text("location"), job);
    }
    Schema schema = known == null ? null : Schema.getPigSchema(known);
    reply.put("fields", Schemas.write(Util.translateSchema(schema)));
    reply.put("context", context.save());
  }

  static void load(Json request, CacheFiles cacheFiles) throws IOException, InterruptedException {
    Job job = Job.getInstance(Context.forRunning(request.get("context")).settings);
    String location = request.text("file").replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0");
    LoadFunc loader = instantiate(request);
    cacheFiles.link(loader.getCacheFiles(), loader.getShipFiles());
    loader.setLocation(location, job);
    UDFContext.getUDFContext().addJobConf(job.getConfiguration());
    InputFormat<?, ?> format = loader.getInputFormat();
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new FileOutputStream(request.text("into"))))) {
      for (InputSplit split : format.getSplits(job)) {
        // A loader may keep state, so each split has one of its own, as each of Pig's tasks does.
        LoadFunc reader = instantiate(request);
        reader.setLocation(location, job);
        copy(reader, split, job.getConfiguration(), new BinStorageRecordWriter(out));
      }
    }
  }

  private static void copy(
      LoadFunc loader, InputSplit split, Configuration settings, BinStorageRecordWriter out)
      throws IOException, InterruptedException {
    TaskAttemptContext task = new TaskAttemptContextImpl(settings, new TaskAttemptID());
    InputFormat<?, ?> format = loader.getInputFormat();
    LoadCaster caster = loader.getLoadCaster();
    boolean hasOwnCasts = caster != null && caster.getClass() != Utf8StorageConverter.class;
    try (RecordReader<?, ?> records = format.createRecordReader(split, task)) {
      records.initialize(split, task);
      PigSplit wrapped = new PigSplit(new InputSplit[] {split}, 0, Collections.emptyList(), 0);
      wrapped.setConf(settings);
      loader.prepareToRead(records, wrapped);
      for (Tuple row = loader.getNext(); row != null; row = loader.getNext()) {
        if (hasOwnCasts && holdsBytes(row)) {
          throw new Fault("it gives bytearrays that only its own LoadCaster can read, which is not supported");
        }
        out.write(null, row);
      }
    }
  }

  private static boolean holdsBytes(Object value) {
    Object parts = value instanceof Map ? ((Map<?, ?>) value).values() : value;
    if (parts instanceof Iterable) {
      for (Object part : (Iterable<?>) parts) {
        if (holdsBytes(part)) {
          return true;
        }
      }
    }
    return value instanceof DataByteArray;
  }

  private static LoadFunc instantiate(Json request) throws IOException {
    LoadFunc loader = Context.instantiate(Context.specOf(request), LoadFunc.class);
    loader.setUDFContextSignature(SIGNATURE);
    return loader;
  }
}
