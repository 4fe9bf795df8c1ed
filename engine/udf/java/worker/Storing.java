package pigbook;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.OutputFormat;
import org.apache.hadoop.mapreduce.RecordWriter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.pig.ResourceSchema;
import org.apache.pig.StoreFuncInterface;
import org.apache.pig.StoreMetadata;
import org.apache.pig.StoreResources;
import org.apache.pig.data.DataReaderWriter;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.util.UDFContext;
import org.apache.pig.newplan.logical.relational.LogicalSchema;

/** Gives the records of files in BinStorage's format to a user's StoreFunc, as one task. */
final class Storing {
  private static final String SIGNATURE = "store";

  private Storing() {}

  static void store(Json request, CacheFiles cacheFiles) throws IOException, InterruptedException {
    String location = request.text("into");
    LogicalSchema fields = Schemas.read(request.get("fields"));
    ResourceSchema schema = fields == null ? null : new ResourceSchema(fields);

    Job job = Job.getInstance(Context.forPlanning(request.get("properties")).withDefaults());
    StoreFuncInterface client = instantiate(request);
    if (schema != null) {
      client.checkSchema(schema);
    }
    client.setStoreLocation(location, job);
    client.getOutputFormat().checkOutputSpecs(job);
    if (client instanceof StoreResources) {
      StoreResources resources = (StoreResources) client;
      cacheFiles.link(resources.getCacheFiles(), resources.getShipFiles());
    }
    UDFContext.getUDFContext().serialize(job.getConfiguration());

    Context.forRunning(job.getConfiguration());
    StoreFuncInterface storer = instantiate(request);
    storer.setStoreLocation(location, job);
    try {
      write(storer, job, request);
    } catch (IOException | RuntimeException failure) {
      storer.cleanupOnFailure(location, job);
      throw failure;
    }
    if (schema != null && storer instanceof StoreMetadata) {
      ((StoreMetadata) storer).storeSchema(schema, location, job);
    }
    storer.cleanupOnSuccess(location, job);
  }

  private static void write(StoreFuncInterface storer, Job job, Json request)
      throws IOException, InterruptedException {
    TaskType phase = request.flag("is_map") ? TaskType.MAP : TaskType.REDUCE;
    TaskAttemptID id = new TaskAttemptID("local", 1, phase, 0, 0);
    TaskAttemptContext task = new TaskAttemptContextImpl(job.getConfiguration(), id);
    OutputFormat<?, ?> format = storer.getOutputFormat();
    OutputCommitter committer = format.getOutputCommitter(task);
    committer.setupJob(task);
    committer.setupTask(task);
    RecordWriter<?, ?> writer = format.getRecordWriter(task);
    storer.prepareToWrite(writer);
    for (Json part : request.get("parts").items()) {
      try (DataInputStream in =
          new DataInputStream(new BufferedInputStream(new FileInputStream(part.text())))) {
        // Three bytes mark the start of each record.
        while (in.read() >= 0) {
          in.readShort();
          storer.putNext((Tuple) DataReaderWriter.readDatum(in));
        }
      }
    }
    writer.close(task);
    if (committer.needsTaskCommit(task)) {
      committer.commitTask(task);
    }
    committer.commitJob(task);
  }

  private static StoreFuncInterface instantiate(Json request) throws IOException {
    StoreFuncInterface storer = Context.instantiate(Context.specOf(request), StoreFuncInterface.class);
    storer.setStoreFuncUDFContextSignature(SIGNATURE);
    return storer;
  }
}
