require 'pigudf'

class Shouting < PigUdf
  outputSchema "loud:chararray"
  def shout(word)
    word.reverse.upcase + "!"
  end
end
